"""The waybill sorter's networks, their data and their evaluation."""
