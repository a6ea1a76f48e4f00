"""The engine that finds corresponding points. `surface` and `curve` hold only what differs."""
