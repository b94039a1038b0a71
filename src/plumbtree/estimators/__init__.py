"""The estimators, written once over the interface that both engines offer."""
