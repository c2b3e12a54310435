"""The CIFAR-10 thesis's study of how pictures are made grey and small."""
