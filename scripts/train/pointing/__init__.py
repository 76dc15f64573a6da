"""What the pointer learns from, and how."""
