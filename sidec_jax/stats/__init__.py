"""The statistics that methods share: samples, lagged rows, moments, regressions and significance."""
