"""Records of changes, self-reports and the rubric."""
