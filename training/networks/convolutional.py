"""The CIFAR-10 thesis's three networks, with stems and widths fitted to 32×32 pictures.

Each takes pixels (batch, 32, 32, 3) in [-1, 1] and gives a list of logits (batch, classes):
its own first, then those of any auxiliary classifiers.
"""

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from model.classifier import SIDE

# Szegedy et al. 2015, table 1: 1×1; reduction and 3×3; reduction and 5×5; projection of the pool.
INCEPTION_STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),  # 16×16
    (
        (192, 96, 208, 16, 48, 64),  # 8×8
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),  # 4×4
)
AUXILIARY_AFTER = ((1, 0), (1, 3))  # the blocks 4a and 4d
# He et al. 2016, table 1: bottleneck channels, blocks and stride. 1 + 3 × 16 + 1 = 50 layers.
RESNET_STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))
# Howard et al. 2017, table 1: channels and stride, less the two strides that 32×32 cannot spare.
MOBILENET_LAYERS = (
    *((64, 1), (128, 1), (128, 1), (256, 2), (256, 1), (512, 2)),
    *[(512, 1)] * 5,
    *((1024, 2), (1024, 1)),
)


class _Layers:
    """Makes layers with `multiplier` times the paper's channels, in whole sixteens."""

    def __init__(self, multiplier: float, classes: int, dropout: float) -> None:
        self.multiplier, self.classes, self.dropout = multiplier, classes, dropout
        self.pixels = keras.Input((SIDE, SIDE, 3))

    def conv(
        self, x: KerasTensor, channels: int, size: int, stride: int = 1, *, last: bool = False
    ) -> KerasTensor:
        """The `last` one of a residual branch starts at zero, and has no ReLU."""
        filters = 16 * max(1, round(channels * self.multiplier / 16))
        x = layers.Conv2D(filters, size, stride, "same", use_bias=False)(x)
        return _norm(x, "zeros") if last else layers.ReLU()(_norm(x))

    def logits(self, x: KerasTensor) -> KerasTensor:
        x = layers.Dropout(self.dropout)(layers.GlobalAveragePooling2D()(x))
        return layers.Dense(self.classes)(x)


class FusedNorm(layers.BatchNormalization):
    """Keras's layer trains as a dozen operators, which take as long as the convolutions."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            return super().call(inputs)
        outputs, *seen = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, value in zip((self.moving_mean, self.moving_variance), seen, strict=True):
            moving.value.assign_sub((moving.value - value) * (1 - self.momentum))
        return outputs


def _norm(x: KerasTensor, gain: str = "ones") -> KerasTensor:
    return FusedNorm(momentum=0.9, epsilon=1e-5, gamma_initializer=gain)(x)


def inception_v1(multiplier: float, classes: int, dropout: float) -> keras.Model:
    net, auxiliary = _Layers(multiplier, classes, dropout), []
    x = net.conv(net.conv(net.pixels, 64, 3), 192, 3, 2)
    for stage, blocks in enumerate(INCEPTION_STAGES):
        x = layers.MaxPool2D(2)(x) if stage else x
        for block, (one, to_three, three, to_five, five, pooled) in enumerate(blocks):
            branches = [
                net.conv(x, one, 1),
                net.conv(net.conv(x, to_three, 1), three, 3),
                net.conv(net.conv(x, to_five, 1), five, 5),
                net.conv(layers.MaxPool2D(3, 1, "same")(x), pooled, 1),
            ]
            x = layers.Concatenate()(branches)
            if (stage, block) in AUXILIARY_AFTER:
                auxiliary.append(net.logits(net.conv(layers.AvgPool2D(2)(x), 256, 1)))
    return keras.Model(net.pixels, [net.logits(x), *auxiliary])


def resnet_50(multiplier: float, classes: int, dropout: float) -> keras.Model:
    net = _Layers(multiplier, classes, dropout)
    x = net.conv(net.pixels, 128, 5, 2)
    for channels, blocks, stride in RESNET_STAGES:
        for block in range(blocks):
            branch = net.conv(net.conv(x, channels, 1), channels, 3, 1 if block else stride)
            branch = net.conv(branch, 4 * channels, 1, last=True)
            if not block:
                x = layers.AvgPool2D(stride)(x)
                x = _norm(layers.Conv2D(branch.shape[-1], 1, use_bias=False)(x))
            x = layers.ReLU()(layers.Add()([x, branch]))
    return keras.Model(net.pixels, [net.logits(x)])


def mobilenet_v1(multiplier: float, classes: int, dropout: float) -> keras.Model:
    net = _Layers(multiplier, classes, dropout)
    x = net.conv(net.pixels, 64, 3, 2)
    for channels, stride in MOBILENET_LAYERS:
        x = layers.ReLU()(_norm(layers.DepthwiseConv2D(3, stride, "same", use_bias=False)(x)))
        x = net.conv(x, channels, 1)
    return keras.Model(net.pixels, [net.logits(x)])


NETWORKS = {"inception-v1": inception_v1, "resnet-50": resnet_50, "mobilenet-v1": mobilenet_v1}
