"""Streams, compression, atomic writes, shards and sampling."""
