using System;
using System.Runtime.InteropServices;
using Modstep.Native;

namespace Modstep
{
    /// <summary>A place in the world.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Point
    {
        /// <summary>Makes one.</summary>
        public Point(Fx x, Fx y)
        {
            X = x;
            Y = y;
        }

        /// <summary>How far to the right it is.</summary>
        public Fx X { get; }

        /// <summary>How far down it is.</summary>
        public Fx Y { get; }

        internal modstep_area To(Point bottomRight) =>
            new() { left = X.Bits, top = Y.Bits, right = bottomRight.X.Bits, bottom = bottomRight.Y.Bits };
    }

    /// <summary>A reference to a row. The default refers to none.</summary>
    public readonly struct Entity
    {
        /// <summary>The reference that a cell holds.</summary>
        public Entity(long bits) => Bits = bits;

        /// <summary>Its generation times 2^32, plus its slot.</summary>
        public long Bits { get; }

        /// <summary>Whether it refers to no row.</summary>
        public bool IsNone => Bits == 0;

        /// <summary>The row's slot in its table.</summary>
        public uint Slot => unchecked((uint)Bits);

        /// <summary>The reference as commands and <see cref="World.RowJson"/> take it: "slot:generation".</summary>
        public override string ToString() => FormattableString.Invariant($"{Slot}:{Bits >> 32}");
    }
}
