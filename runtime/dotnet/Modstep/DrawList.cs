using System;
using System.Numerics;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>What the view systems drew. Use one list again in each frame, and it keeps its memory.</summary>
    public sealed unsafe class DrawList
    {
        private Shape[] shapes = Array.Empty<Shape>();
        private int count;

        /// <summary>The shapes, back to front.</summary>
        public ReadOnlySpan<Shape> Shapes => shapes.AsSpan(0, count);

        /// <summary>The rest as JSON: the views' "report", and from a viewer also "labels" and "assets".</summary>
        public string InfoJson { get; private set; } = "{}";

        /// <summary>Copies the library's list, and frees it.</summary>
        internal void TakeOver(modstep_draw_list* list)
        {
            using var owner = new Handle<modstep_draw_list>(list, modstep_draw_list_free);
            modstep_shape* first;
            nuint length;
            byte* json;
            Check(modstep_draw_list_shapes(list, &first, &length));
            Check(modstep_draw_list_info(list, &json));
            InfoJson = Take(json);
            if ((int)length > shapes.Length)
            {
                shapes = new Shape[2 * (int)length];
            }
            count = (int)length;
            new ReadOnlySpan<Shape>(first, count).CopyTo(shapes);
        }
    }

    /// <summary>How a <see cref="Shape"/> is drawn.</summary>
    public enum ShapeKind
    {
        /// <summary>A rectangle around its position.</summary>
        Rectangle = MODSTEP_SHAPE_RECTANGLE,

        /// <summary>An ellipse around its position.</summary>
        Ellipse = MODSTEP_SHAPE_ELLIPSE,

        /// <summary>A line from its position to its position plus its size.</summary>
        Line = MODSTEP_SHAPE_LINE,
    }

    /// <summary>One shape: the 48 bytes of modstep_shape, which can be an instance in a vertex buffer as they are.</summary>
    public unsafe struct Shape
    {
#pragma warning disable CS0649 // Shapes are copied whole from the library's memory.
        private modstep_shape raw;
#pragma warning restore CS0649

        /// <summary>The centre, or the start of a line, measured from the top left corner of the area.</summary>
        public readonly Vector2 Position => new(raw.position[0], raw.position[1]);

        /// <summary>Width and height, or from the start of a line to its end.</summary>
        public readonly Vector2 Size => new(raw.size[0], raw.size[1]);

        /// <summary>In radians.</summary>
        public readonly float Rotation => raw.rotation;

        /// <summary>Its colour and its opacity.</summary>
        public readonly (byte Red, byte Green, byte Blue, byte Alpha) Colour =>
            (raw.colour[0], raw.colour[1], raw.colour[2], raw.colour[3]);

        /// <summary>For an image, its position in the list's "assets". Otherwise whatever the mod and the game agree.</summary>
        public readonly uint Sprite => raw.sprite;

        /// <summary>Higher layers are in front.</summary>
        public readonly short Layer => raw.layer;

        /// <summary>How it is drawn.</summary>
        public readonly ShapeKind Kind => (ShapeKind)raw.kind;

        /// <summary>Whether its entity is asleep.</summary>
        public readonly bool IsAsleep => (raw.flags & MODSTEP_SHAPE_ASLEEP) != 0;

        /// <summary>Whether an asset fills its rectangle.</summary>
        public readonly bool IsImage => (raw.flags & MODSTEP_SHAPE_IMAGE) != 0;

        /// <summary>The mod that drew it: a position among the pack's mods, followed by its client mods.</summary>
        public readonly uint DrawnBy => raw.drawn_by;

        /// <summary>The entity's table, as a position in <see cref="World.TablesJson"/>.</summary>
        public readonly uint Table => raw.table;

        /// <summary>The entity that it shows, which may be none.</summary>
        public readonly Entity Entity => raw.generation == 0 ? default : new(((long)raw.generation << 32) | raw.slot);
    }
}
