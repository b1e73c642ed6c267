"""The state that each release wrote, which every later one must open with an empty diff."""
