"""Parcels with waybills, as a camera over a belt sees them, with exact truth."""
