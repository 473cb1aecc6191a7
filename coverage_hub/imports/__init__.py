"""History that was brought in from Codecov or Coveralls. It is shown on charts, and no verdict reads it."""
