"""Rankings from mutual information: ARACNe, CLR, PIDC and Scribe."""
