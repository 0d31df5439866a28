"""What is left of a learner once it is fitted: plain arrays, and the arithmetic to predict.

Nothing here imports scikit-learn, so a saved learner does not depend on its version. The names
of the dataclass fields are the stored format.
"""
