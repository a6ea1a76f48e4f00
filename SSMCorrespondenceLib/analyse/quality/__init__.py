"""How good a model is, and which of its subjects need a look."""
