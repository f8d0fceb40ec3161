"""Scripts that make the shipped vocabulary and models. Run each as `python -m training.NAME`."""
