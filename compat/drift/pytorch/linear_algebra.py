"""The solvers and decompositions that moved to `torch.linalg`, with their old arguments and results."""

from __future__ import annotations

import inspect
from typing import NamedTuple

import torch
from torch import Tensor

from compat.drift.patching import Changes


class Eigen(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class Solved(NamedTuple):
    solution: Tensor
    LU: Tensor


class Fitted(NamedTuple):
    solution: Tensor
    QR: Tensor


def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True) -> Eigen:
    triangle = "U" if upper else "L"
    if eigenvectors:
        return Eigen(*torch.linalg.eigh(input, triangle))
    return Eigen(torch.linalg.eigvalsh(input, triangle), input.new_empty(0))


def eig(input: Tensor, eigenvectors: bool = False) -> Eigen:
    if not eigenvectors:
        return Eigen(torch.view_as_real(torch.linalg.eigvals(input)), input.new_empty(0))
    values, vectors = torch.linalg.eig(input)
    # The two columns of a conjugate pair hold the real and the imaginary part of the first one's vector.
    return Eigen(torch.view_as_real(values), torch.where(values.imag < 0, -vectors.imag, vectors.real))


def solve(input: Tensor, A: Tensor) -> Solved:
    factors, pivots = torch.linalg.lu_factor(A)
    return Solved(torch.linalg.lu_solve(factors, pivots, input), factors)


def lstsq(input: Tensor, A: Tensor) -> Fitted:
    """Below the solution come rows whose squares sum to the residual."""
    rows, columns = A.shape
    targets = input.reshape(rows, -1)
    if rows < columns:
        return Fitted(torch.linalg.lstsq(A, targets, driver="gels").solution, torch.geqrf(A.T)[0].T)
    reflectors, scales = torch.geqrf(A)
    rotated = torch.ormqr(reflectors, scales, targets, transpose=True)
    solution = torch.linalg.solve_triangular(reflectors[:columns], rotated[:columns], upper=True)
    return Fitted(torch.cat([solution, rotated[columns:]]), reflectors)


def matrix_rank(input: Tensor, tol: float | None = None, symmetric: bool = False) -> Tensor:
    return torch.linalg.matrix_rank(input, atol=tol, hermitian=symmetric)


def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return torch.linalg.cholesky(input, upper=upper)


def qr(input: Tensor, some: bool = True) -> tuple[Tensor, Tensor]:
    return torch.linalg.qr(input, "reduced" if some else "complete")


def apply(changes: Changes) -> None:
    # Today's torch has these names, but only to raise an error.
    for function in symeig, eig, solve, lstsq:
        changes.replace(torch, function.__name__, function)
        changes.replace(Tensor, function.__name__, function)
    for owner in torch, Tensor:
        changes.add(owner, "gels", lstsq)
    changes.replace(torch, "matrix_rank", matrix_rank)
    for name, later in ("cholesky", cholesky), ("qr", qr):
        if not inspect.isbuiltin(getattr(torch, name, None)):  # in torch 2.16 these only raise, too
            changes.replace(torch, name, later)
            changes.replace(Tensor, name, later)
