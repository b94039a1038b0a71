"""Decision trees and ensembles that you can check."""
