"""The equations of FAO-56, on plain numbers or on arrays of any shapes that broadcast.

DataArrays, Series and DataFrames are matched by their labels, which the result keeps.

FAO-56 is Allen, Pereira, Raes and Smith (1998), Crop evapotranspiration: guidelines for computing
crop water requirements. FAO Irrigation and Drainage Paper 56.
"""
