import sys

# These run in onnxruntime, which has no build for Python 3.15.
collect_ignore = ["docs/onnx.md", "tests/test_onnx.py"] if sys.version_info >= (3, 15) else []
