"""The files of one program or weather service."""
