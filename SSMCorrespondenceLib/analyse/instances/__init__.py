"""Which shape a model gives for a group, or for values of covariates."""
