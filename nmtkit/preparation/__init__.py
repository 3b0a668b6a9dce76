"""The steps from raw files to the shards that training reads."""
