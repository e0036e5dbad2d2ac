"""What training learns from: examples, their classes, bags of them, and the validation set."""
