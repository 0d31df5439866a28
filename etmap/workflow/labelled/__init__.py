"""ET0 under the labels of the DataFrame or the Dataset that it was worked out from."""
