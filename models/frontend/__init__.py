"""The causal front end: packets of any rate and layout in, frames of motion out.

covariance -> linking -> averaging -> windows -> doppler -> history, floor. See docs/front-end.md.
"""
