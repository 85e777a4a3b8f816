import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
SOURCE = (HERE / "show_attend_tell" / "__init__.py").read_text(encoding="utf-8")

# The lower bounds take in what Colab has installed. .ci/colab tests them.
TENSORFLOW = "tensorflow>=2.20,<2.23"

EXTRAS = {
    "app": [
        "gradio>=6.34,<7",
        "python-multipart>=0.0.18,<1",
        "starlette>=0.47,<2",
        "uvicorn>=0.30,<1",
    ],
    "benchmarks": [
        "ai-edge-litert>=2.1,<3",
        "onnxscript>=0.3,<1",
        "torch>=2.6,<3",
        "transformers>=5,<6",
    ],
    "gpu": [TENSORFLOW.replace("tensorflow", "tensorflow[and-cuda]")],
    "heic": ["pillow-heif>=1.0,<2"],
    "keras-hub": ["keras-hub>=0.26,<0.33", "keras<3.16"],  # 0.32 fails to import under Keras 3.16
    "lexicon": ["wordfreq>=3.1,<4"],  # for tools/lexicon, which also needs WordNet
    "meteor": ["pycocoevalcap>=1.2,<2"],  # also needs Java
    "notebooks": ["jupyterlab>=4,<5", "ipywidgets>=8,<9"],  # the hub warns without widgets
}
EXTRAS["test"] = [
    *EXTRAS["app"],
    *EXTRAS["heic"],
    *EXTRAS["keras-hub"],
    *EXTRAS["lexicon"],
    *EXTRAS["meteor"],
    "ai-edge-litert>=2.1,<3",
    "fonttools>=4.50,<5",
    "httpx>=0.27,<1",
    "hypothesis>=6.100,<7",
    "ipykernel>=6.29",
    "nbclient>=0.10",
    "openpyxl>=3.1,<4",
    "pandas>=2.2,<4",
    "playwright>=1.45,<2",
    "pytest>=8,<10",
    "pytest-xdist>=3.6,<4",
    "pyyaml>=6,<7",
]
EXTRAS["dev"] = [*EXTRAS["test"], "build>=1.2", "import-linter>=2.18", "mypy>=1.10", "ruff>=0.6"]

setup(
    name="show-attend-tell",
    version=re.findall(r'__version__ = "(.+)"', SOURCE)[0],
    description="Show, Attend and Tell: image captioning with visual attention, in TensorFlow 2",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT for the code. The bundled models' weights are for research and education.",
    python_requires=">=3.11",
    packages=find_packages(include=["show_attend_tell*"]),
    package_data={
        "show_attend_tell": [
            "py.typed",
            "app/*.html",
            "app/*.css",
            "app/*.js",
            "outputs/review/*",
            "encoders/*.txt",
            "pretrained/*/*",
            "datasets/photos/*",
            "outputs/viz/*.css",
            "outputs/viz/*.js",
        ]
    },
    install_requires=[
        TENSORFLOW,
        "protobuf>=5.29.6,<8",
        "keras>=3.13.2,<3.17",
        "tensorflow-datasets>=4.9.10,<5",
        "tensorflow-metadata>=1.17,<1.18",  # later ones need protobuf 6, and do not declare it
        "sentencepiece>=0.2,<1",  # the text tower's tokenizer
        "beautifulsoup4>=4.13.3,<5",  # its UnicodeDammit turns bytes into text
        "chardet>=5.2,<8",  # with which UnicodeDammit guesses an old code page
        "filelock>=3.16,<5",
        "huggingface-hub>=1.0,<3",
        "imagecodecs>=2024.12.30,<2027",  # TIFF's compressions
        "importlib-resources>=6,<8",  # tensorflow-datasets imports it, and does not declare it
        "inflect>=7,<8",  # the plural and the article of a user's own names
        "lxml>=5,<7",  # edits an XMP sidecar, and keeps all else in it
        "matplotlib>=3.9,<4",
        "more-itertools>=10.1,<12",
        "nltk>=3.9.1,<4",
        "numpy>=2.0,<3",
        "onnx>=1.17,<1.23",  # later ones would replace Colab's protobuf
        "onnxruntime>=1.20,<2",  # runs the encoder in int8
        "pillow>=11.2,<14",
        "pyarrow>=18,<30",
        "python-calamine>=0.12,<1",
        "rapidfuzz>=3,<5",  # ROUGE's longest common subsequence
        "regex>=2023.12.25,<2030",
        "safetensors>=0.4.5,<1",
        "tensorboard>=2.20,<2.23",
        "tifffile>=2025.1.10,<2027",
        "tqdm>=4.66,<5",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["show-attend-tell = show_attend_tell.cli:main"]},
)
