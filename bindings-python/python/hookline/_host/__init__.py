"""What the adapters and `guard` share. It moves values to the host layer in Rust, which decides."""
