"""The waybill demo: the real node over a simulated belt."""
