/* SPDX-License-Identifier: MIT */
/* The GPU has no texture units. These declarations turn each use into an error that says so. */
#ifndef HMMGPU_TEXTURES_H
#define HMMGPU_TEXTURES_H

#define __HMMGPU_NO_TEXTURES \
	__attribute__((unavailable("hmmgpu does not support textures and surfaces")))

/* The first parameter keeps these from competing with a program's own function of the name. */
#define __HMMGPU_REFUSE(name) \
	template <class _T = float, class... _Rest> \
	__device__ _T name(unsigned long long, _Rest...) __HMMGPU_NO_TEXTURES;

#define __HMMGPU_REFUSE_SHAPE(shape)		\
	__HMMGPU_REFUSE(tex##shape)		\
	__HMMGPU_REFUSE(tex##shape##Lod)	\
	__HMMGPU_REFUSE(tex##shape##Grad)	\
	template <class _T = float, class... _Rest> \
	__device__ _T surf##shape##read(_Rest...) __HMMGPU_NO_TEXTURES; \
	template <class... _Rest> __device__ void surf##shape##write(_Rest...) __HMMGPU_NO_TEXTURES;

__HMMGPU_REFUSE(tex1Dfetch)
__HMMGPU_REFUSE(tex2Dgather)
__HMMGPU_REFUSE_SHAPE(1D)
__HMMGPU_REFUSE_SHAPE(2D)
__HMMGPU_REFUSE_SHAPE(3D)
__HMMGPU_REFUSE_SHAPE(1DLayered)
__HMMGPU_REFUSE_SHAPE(2DLayered)
__HMMGPU_REFUSE_SHAPE(Cubemap)
__HMMGPU_REFUSE_SHAPE(CubemapLayered)

#undef __HMMGPU_REFUSE
#undef __HMMGPU_REFUSE_SHAPE

#endif
