"""A recipe's optimiser, with its course of learning rates."""

import keras
import tensorflow as tf

from training.recipes import Schedule

WARM_UP = 0.04  # of all steps


class Muon(keras.optimizers.Muon):
    """Muon (Jordan et al. 2024) for convolution kernels too, which Keras's leaves to Adam."""

    def _should_use_adamw(self, variable: keras.Variable) -> bool:
        """For tables and biases, depthwise kernels, and a classifier's last layer."""
        narrowest = 2 if len(variable.shape) == 4 else 64
        return bool(variable.name != "kernel" or variable.shape[-1] < narrowest)

    def _muon_update_step(
        self, gradient: tf.Tensor, variable: keras.Variable, lr: tf.Tensor, m: keras.Variable
    ) -> None:
        self.assign(m, self.momentum * m + gradient)
        matrix = tf.reshape(gradient + self.momentum * m, (-1, variable.shape[-1]))
        update = self.lr_adjust(lr * self.zeropower_via_newtonschulz5(matrix, self.ns_steps))
        self.assign_sub(variable, tf.reshape(update, variable.shape))


OPTIMIZERS = {
    "adam": keras.optimizers.Adam,
    "rmsprop": keras.optimizers.RMSprop,
    "muon": Muon,
}


def make_optimizer(recipe: Schedule, steps: int) -> keras.optimizers.Optimizer:
    decay = recipe.weight_decay or None
    if recipe.optimizer == "sgd":  # plain: one rate throughout, no momentum and no clipping
        return keras.optimizers.SGD(recipe.learning_rate, weight_decay=decay)
    warm = int(steps * WARM_UP) + 1
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm), 0.01, warmup_target=recipe.learning_rate, warmup_steps=warm
    )
    return OPTIMIZERS[recipe.optimizer](rate, weight_decay=decay, global_clipnorm=1.0)
