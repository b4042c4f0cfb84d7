from rlike.numerics.distributions import dchisq, df, dnorm, dt, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt

__all__ = ["dchisq", "df", "dnorm", "dt", "pchisq", "pf", "pnorm", "pt", "qchisq", "qf", "qnorm", "qt"]
