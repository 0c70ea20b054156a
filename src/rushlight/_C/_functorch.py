"""The kinds of transform, which a higher-order op registers its rules for."""

from ..transforms.higher_order import TransformType as TransformType
