"""The systems of Regneri, Koller and Pinkal (2010) and of Modi and Titov (2014)."""
