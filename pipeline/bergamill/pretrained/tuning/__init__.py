"""Fine-tune a Hugging Face teacher."""
