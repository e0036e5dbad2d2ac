"""Fine-tunes a Hugging Face encoder, on a CPU or on GPUs, in a way that can be stopped and resumed.

Start at `trainer`. It draws a `plan` of every update, which `loop` carries out on a `classifier`, whose encoder is a
`backbone`. `export` writes the result as ONNX.

A *segment* is as much of a report as fits in the encoder's context, between [CLS] and [SEP].
"""
