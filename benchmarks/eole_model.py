"""A shape of ours as Eole's config has it. Eole has no SSRU, so its decoder always has self-attention."""

from typing import Any

from bergamill.config.options import Training


def model_config(options: Training) -> dict[str, Any]:
    return {
        "architecture": "transformer",
        "hidden_size": options.dim_emb,
        "transformer_ff": options.transformer_dim_ffn,
        "heads": options.transformer_heads,
        "encoder": {"layers": options.enc_depth},
        "decoder": {"layers": options.dec_depth},
        "embeddings": {"word_vec_size": options.dim_emb, "position_encoding_type": "SinusoidalInterleaved"},
        "share_embeddings": True,
        "share_decoder_embeddings": True,
    }
