"""TensorFlow's oneDNN kernels, which are off by default on some processors.

They double the speed of matrix products on a CPU. But a convolution whose kernel is a variable
can become a thousand times slower with them. The encoders avoid that, and a user's own network
would not, so importing this package does not switch them on.
"""

import os


def prefer_onednn() -> None:
    """Switch them on, unless TensorFlow is already imported or the user has chosen."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
