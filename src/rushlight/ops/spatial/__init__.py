"""The ops of images and volumes."""
