"""The model card's figures, each measured through `mien analyze`. The tests hold the model to floors with them."""
