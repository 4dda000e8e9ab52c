"""What the host does to awkward data before `auto` plans: one module per kind of defect."""
