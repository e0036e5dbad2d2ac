"""Fine-tunes a Hugging Face encoder, on a CPU or on GPUs."""
