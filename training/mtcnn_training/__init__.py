"""Trains the three MTCNN networks and writes them as ONNX files."""
