"""What programs ask of, and set on, the libraries that PyTorch can call."""

from . import cudnn as cudnn
