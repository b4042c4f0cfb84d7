# The public names. Type checkers read this file, and so does `__init__.py`, to load each on first use.
from .base.aggregating import aggregate as aggregate
from .base.bases import bs as bs, ns as ns, poly as poly, scale as scale
from .base.correlation import cor as cor
from .base.describing import (
    cbind as cbind,
    cov2cor as cov2cor,
    expand_grid as expand_grid,
    median as median,
    quantile as quantile,
)
from .base.distributions import (
    dbeta as dbeta,
    dbinom as dbinom,
    dchisq as dchisq,
    dexp as dexp,
    df as df,
    dgamma as dgamma,
    dlogis as dlogis,
    dnorm as dnorm,
    dpois as dpois,
    dt as dt,
    dunif as dunif,
    pbeta as pbeta,
    pbinom as pbinom,
    pchisq as pchisq,
    pexp as pexp,
    pf as pf,
    pgamma as pgamma,
    plogis as plogis,
    pnorm as pnorm,
    ppois as ppois,
    pt as pt,
    punif as punif,
    qbeta as qbeta,
    qbinom as qbinom,
    qchisq as qchisq,
    qexp as qexp,
    qf as qf,
    qgamma as qgamma,
    qlogis as qlogis,
    qnorm as qnorm,
    qpois as qpois,
    qt as qt,
    qunif as qunif,
)
from .base.draws import (
    rbinom as rbinom,
    rnorm as rnorm,
    runif as runif,
    sample as sample,
    sample_int as sample_int,
)
from .base.factors import (
    as_factor as as_factor,
    contr_helmert as contr_helmert,
    contr_poly as contr_poly,
    contr_SAS as contr_SAS,
    contr_sum as contr_sum,
    contr_treatment as contr_treatment,
    contrasts as contrasts,
    cut as cut,
    droplevels as droplevels,
    factor as factor,
    levels as levels,
    ordered as ordered,
    relevel as relevel,
)
from .base.missing import (
    na_exclude as na_exclude,
    na_fail as na_fail,
    na_omit as na_omit,
    na_pass as na_pass,
)
from .base.slicing import slice_rows as slice_rows
from .base.variates import (
    jitter as jitter,
    mvrnorm as mvrnorm,
    rbeta as rbeta,
    rchisq as rchisq,
    rexp as rexp,
    rgamma as rgamma,
    rnbinom as rnbinom,
    rpois as rpois,
    rt as rt,
)
from .base.vectors import (
    c as c,
    cov as cov,
    data_frame as data_frame,
    dim as dim,
    head as head,
    length as length,
    mean as mean,
    names as names,
    ncol as ncol,
    nrow as nrow,
    rep as rep,
    sd as sd,
    seq as seq,
    var as var,
    which_max as which_max,
    which_min as which_min,
)
from .classical.contingency import (
    chisq_test as chisq_test,
    fisher_test as fisher_test,
    mantelhaen_test as mantelhaen_test,
    mcnemar_test as mcnemar_test,
)
from .classical.correlation import cor_test as cor_test
from .classical.kolmogorov_smirnov import ks_test as ks_test
from .classical.location_scale import shapiro_test as shapiro_test, t_test as t_test, var_test as var_test
from .classical.pairwise import (
    pairwise_t_test as pairwise_t_test,
    pairwise_wilcox_test as pairwise_wilcox_test,
)
from .classical.power import power_t_test as power_t_test
from .classical.proportions import binom_test as binom_test, prop_test as prop_test
from .classical.roc import auc as auc, ci_auc as ci_auc, coords as coords, roc as roc
from .classical.roc_comparison import roc_test as roc_test
from .classical.several_groups import (
    bartlett_test as bartlett_test,
    friedman_test as friedman_test,
    kruskal_test as kruskal_test,
    leveneTest as leveneTest,
    oneway_test as oneway_test,
)
from .classical.tables import (
    addmargins as addmargins,
    prop_table as prop_table,
    table as table,
    xtabs as xtabs,
)
from .classical.wilcoxon import wilcox_test as wilcox_test
from .files.bundled import data as data, example_file as example_file
from .files.delimited import (
    read_csv as read_csv,
    read_csv2 as read_csv2,
    read_delim as read_delim,
    read_table as read_table,
)
from .files.saved import load as load
from .files.surveys import read_dta as read_dta, read_sav as read_sav
from .files.workbooks import excel_sheets as excel_sheets, read_excel as read_excel
from .formulas.from_labels import reformulate as reformulate
from .formulas.terms import as_formula as as_formula
from .generics.comparing import (
    AIC as AIC,
    BIC as BIC,
    Anova as Anova,
    add1 as add1,
    anova as anova,
    contrast_test as contrast_test,
    drop1 as drop1,
    extractAIC as extractAIC,
    linearHypothesis as linearHypothesis,
    logLik as logLik,
)
from .generics.effects import fixef as fixef
from .generics.formulas import (
    formula as formula,
    model_frame as model_frame,
    model_matrix as model_matrix,
    terms as terms,
    update as update,
)
from .generics.means import cld as cld, contrast as contrast, regrid as regrid, test as test
from .generics.page import report as report
from .generics.plot import plot as plot
from .generics.qq_plot import qqPlot as qqPlot
from .generics.results import (
    coef as coef,
    coefficients as coefficients,
    confint as confint,
    deviance as deviance,
    df_residual as df_residual,
    effects as effects,
    fitted as fitted,
    fitted_values as fitted_values,
    nobs as nobs,
    predict as predict,
    resid as resid,
    residuals as residuals,
    sigma as sigma,
    summary as summary,
    vcov as vcov,
    weights as weights,
)
from .generics.simulating import simulate as simulate
from .generics.tidying import augment as augment, glance as glance, tidy as tidy
from .inference.autocorrelated import NeweyWest as NeweyWest, vcovHAC as vcovHAC
from .inference.clustered import vcovCL as vcovCL
from .inference.coefficient_tests import coefci as coefci, coeftest as coeftest
from .inference.collinearity import vif as vif
from .inference.delta_method import deltaMethod as deltaMethod
from .inference.glht import glht as glht
from .inference.level_contrasts import mcp as mcp
from .inference.modelsummary import modelsummary as modelsummary
from .inference.multiplicity import p_adjust as p_adjust
from .inference.nested_tests import lrtest as lrtest, waldtest as waldtest
from .inference.sandwich import bread as bread, estfun as estfun, sandwich as sandwich, vcovHC as vcovHC
from .inference.simultaneous import adjusted as adjusted
from .inference.stargazer import stargazer as stargazer
from .means.effect_sizes import eff_size as eff_size
from .means.effects import ggpredict as ggpredict
from .means.entry import (
    emmeans as emmeans,
    emmip as emmip,
    emtrends as emtrends,
    joint_tests as joint_tests,
    ref_grid as ref_grid,
)
from .models.additive.checks import gam_check as gam_check, k_check as k_check
from .models.additive.entry import bam as bam, gam as gam
from .models.additive.families import nb as nb, negbin as negbin
from .models.categories.multinom import multinom as multinom
from .models.categories.polr import polr as polr
from .models.components.entry import pcr as pcr, plsr as plsr
from .models.components.plots import (
    coefplot as coefplot,
    predplot as predplot,
    validationplot as validationplot,
)
from .models.components.principal import prcomp as prcomp
from .models.components.score_plots import (
    corrplot as corrplot,
    loadingplot as loadingplot,
    scoreplot as scoreplot,
)
from .models.components.shrinkage_plot import shrinkageplot as shrinkageplot
from .models.components.verbs import (
    MSEP as MSEP,
    R2 as R2,
    RMSEP as RMSEP,
    Yloadings as Yloadings,
    Yscores as Yscores,
    biplot as biplot,
    explvar as explvar,
    loading_weights as loading_weights,
    loadings as loadings,
    scores as scores,
    screeplot as screeplot,
    selectNcomp as selectNcomp,
)
from .models.discriminant.entry import lda as lda, qda as qda
from .models.elastic_net.cv_entry import cv_glmnet as cv_glmnet
from .models.elastic_net.entry import glmnet as glmnet
from .models.fixed_effects.covariance import ssc as ssc
from .models.fixed_effects.entry import feglm as feglm, feols as feols, fepois as fepois
from .models.fixed_effects.etable import etable as etable
from .models.fixed_effects.joint_test import wald as wald
from .models.fixed_effects.plots import iplot as iplot
from .models.fixed_effects.verbs import coeftable as coeftable, pvalue as pvalue, r2 as r2, se as se
from .models.generalized.cv_glm import cv_glm as cv_glm
from .models.generalized.dispersion import dispersiontest as dispersiontest
from .models.generalized.entry import glm as glm
from .models.generalized.families import (
    Gamma as Gamma,
    binomial as binomial,
    gaussian as gaussian,
    inverse_gaussian as inverse_gaussian,
    negative_binomial as negative_binomial,
    poisson as poisson,
    quasi as quasi,
    quasibinomial as quasibinomial,
    quasipoisson as quasipoisson,
)
from .models.generalized.irls import glm_control as glm_control
from .models.generalized.verbs import confint_default as confint_default, family as family
from .models.instruments.ivreg import ivreg as ivreg
from .models.instruments.robust_entry import iv_robust as iv_robust, lm_robust as lm_robust
from .models.linear.aov import aov as aov, summary_aov as summary_aov, summary_lm as summary_lm
from .models.linear.assumptions import (
    bgtest as bgtest,
    boxcox as boxcox,
    bptest as bptest,
    dwtest as dwtest,
    resettest as resettest,
)
from .models.linear.entry import lm as lm
from .models.linear.manova import manova as manova
from .models.linear.power_transform import (
    bcPower as bcPower,
    powerTransform as powerTransform,
    yjPower as yjPower,
)
from .models.mixed.control import lmerControl as lmerControl
from .models.mixed.elimination import get_model as get_model
from .models.mixed.entry import lmer as lmer
from .models.mixed.generalized_entry import glmer as glmer, glmer_nb as glmer_nb, glmerControl as glmerControl
from .models.mixed.simulation import bootMer as bootMer
from .models.mixed.verbs import (
    VarCorr as VarCorr,
    getME as getME,
    isSingular as isSingular,
    ngrps as ngrps,
    r_squaredGLMM as r_squaredGLMM,
    ranef as ranef,
    ranova as ranova,
    refit as refit,
    refitML as refitML,
)
from .models.negative_binomial.entry import glm_nb as glm_nb
from .models.neighbours.fit import knn_reg as knn_reg
from .models.nonlinear.entry import nls as nls, nls_control as nls_control
from .models.quantile.fit import rq as rq
from .models.robust.entry import rlm as rlm
from .models.robust.psi import psi_bisquare as psi_bisquare, psi_hampel as psi_hampel, psi_huber as psi_huber
from .models.shrinkage.bayes import bayes_lm as bayes_lm
from .models.shrinkage.bridge import bridge as bridge
from .models.shrinkage.conversion import convert_lambda as convert_lambda
from .models.shrinkage.cv_lars import cv_lars as cv_lars, plotCVLars as plotCVLars
from .models.shrinkage.lars import lars as lars
from .models.shrinkage.ridge import lm_ridge as lm_ridge, select as select
from .models.shrinkage.stagewise import stagewise as stagewise
from .models.smooth.loess_entry import loess as loess, loess_control as loess_control
from .models.smooth.scatter import loess_smooth as loess_smooth, scatter_smooth as scatter_smooth
from .models.smooth.spline_fit import smooth_spline as smooth_spline
from .models.structured_errors.entry import gls as gls, lme as lme
from .models.structured_errors.intervals import intervals as intervals
from .models.structured_errors.settings import (
    corAR1 as corAR1,
    corARMA as corARMA,
    corCAR1 as corCAR1,
    corCompSymm as corCompSymm,
    corSymm as corSymm,
    glsControl as glsControl,
    lmeControl as lmeControl,
    pdDiag as pdDiag,
    pdSymm as pdSymm,
    varComb as varComb,
    varExp as varExp,
    varFixed as varFixed,
    varIdent as varIdent,
    varPower as varPower,
)
from .models.subsets.criteria import criteria as criteria
from .models.subsets.entry import cv_regsubsets as cv_regsubsets, regsubsets as regsubsets
from .models.survival.cox_entry import clogit as clogit, coxph as coxph
from .models.survival.log_rank import survdiff as survdiff
from .models.survival.parametric_entry import survreg as survreg
from .models.survival.proportionality import cox_zph as cox_zph
from .models.survival.response import Surv as Surv
from .models.survival.survfit import basehaz as basehaz, survfit as survfit
from .models.zeros.entry import hurdle as hurdle, zeroinfl as zeroinfl
from .numerics.random.stream import set_seed as set_seed
from .plots.annotations import (
    legend as legend,
    matlines as matlines,
    rug as rug,
    text as text,
    title as title,
)
from .plots.autocorrelation import acf as acf, pacf as pacf
from .plots.bars import barplot as barplot, interaction_plot as interaction_plot
from .plots.boxes import boxplot as boxplot
from .plots.densities import density as density
from .plots.histogram import hist as hist
from .plots.pairs import pairs as pairs
from .plots.quantiles import qqline as qqline, qqnorm as qqnorm
from .plots.xy import abline as abline, lines as lines, lowess as lowess, points as points
from .regression.aliases import alias as alias
from .regression.band_plots import plot_bands as plot_bands
from .regression.check_plots import (
    crPlots as crPlots,
    influencePlot as influencePlot,
    residualPlots as residualPlots,
)
from .regression.effect_plots import avPlot as avPlot, avPlots as avPlots, termplot as termplot
from .regression.influence import (
    cooks_distance as cooks_distance,
    covratio as covratio,
    dfbeta as dfbeta,
    dfbetas as dfbetas,
    dffits as dffits,
    hatvalues as hatvalues,
    influence as influence,
    influence_measures as influence_measures,
    lm_influence as lm_influence,
    outlierTest as outlierTest,
    rstandard as rstandard,
    rstudent as rstudent,
)
from .regression.residual_tests import ncvTest as ncvTest
from .regression.serial_correlation import durbinWatsonTest as durbinWatsonTest
from .regression.studentized import stdres as stdres, studres as studres
from .regression.tukey import TukeyHSD as TukeyHSD
from .reports.kable import kable as kable
from .resampling.boot import boot as boot
from .resampling.boot_ci import boot_ci as boot_ci
from .resampling.compare import compare as compare
from .resampling.tunable import bootstrap as bootstrap, cross_validate as cross_validate
from .saving.entry import readRDS as readRDS, saveRDS as saveRDS
from .stepwise.averaging import model_avg as model_avg
from .stepwise.dredge import dredge as dredge
from .stepwise.entry import step as step, stepAIC as stepAIC
from .stepwise.model_sets import AICc as AICc
from .stepwise.selection_table import get_models as get_models, model_sel as model_sel
