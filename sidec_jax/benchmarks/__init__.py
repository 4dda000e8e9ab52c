"""What the experiments measure with: public data sets, synthetic series and peer methods."""
