"""The rules for expectations, informations, vectors and analysis. They end in claims about numbers."""
