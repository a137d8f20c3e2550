"""Draws a ring of shadowed shapes over a floor with pygfx, with no window: scene.py FRAMES"""

import math
import sys

import pygfx
from rendercanvas.offscreen import RenderCanvas

SHAPES = 16


def shape(index: int) -> pygfx.Mesh:
    geometry = pygfx.sphere_geometry(0.5, 8, 6) if index % 2 else pygfx.cone_geometry(0.5, 1.0)
    material = pygfx.MeshPhongMaterial(color=(index / SHAPES, 0.4, 0.8), opacity=0.6 if index % 5 == 0 else 1.0)
    mesh = pygfx.Mesh(geometry, material)
    mesh.cast_shadow = True
    return mesh


def main(frames: int) -> None:
    shapes = [shape(index) for index in range(SHAPES)]
    floor = pygfx.Mesh(pygfx.plane_geometry(12, 12), pygfx.MeshPhongMaterial())
    floor.receive_shadow = True
    sun = pygfx.DirectionalLight(cast_shadow=True)
    sun.local.position = (2, -3, 9)
    scene = pygfx.Scene().add(floor, sun, pygfx.AmbientLight(), *shapes)
    camera = pygfx.PerspectiveCamera(50)
    camera.show_object(floor, view_dir=(0, 1, -1))

    canvas = RenderCanvas(size=(128, 128))
    renderer = pygfx.WgpuRenderer(canvas)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    for frame in range(frames):
        for index, mesh in enumerate(shapes):
            angle = math.tau * index / SHAPES + frame / 10
            mesh.local.position = (4 * math.cos(angle), 4 * math.sin(angle), 1)
        canvas.draw()


if __name__ == "__main__":
    main(int(sys.argv[1]))
