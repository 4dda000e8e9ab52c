"""What the experiments measure with: public data, peers, published figures and reference loops."""
