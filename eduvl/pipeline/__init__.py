"""What a batch job is, without Ray: preflight, shards, commits and resuming."""
