"""Weather by time and place, whether it comes from stations or from the cells of a grid."""
