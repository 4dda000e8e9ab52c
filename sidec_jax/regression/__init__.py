"""Rankings from a regression per target: TIGRESS, dynGENIE3 and XGBGRN."""
