namespace Modstep.Native
{
    /// <summary>Products of 128 bits, which .NET Standard lacks.</summary>
    internal static class Wide
    {
        public static ulong HighProduct(ulong left, ulong right)
        {
            ulong leftLow = (uint)left;
            ulong rightLow = (uint)right;
            var middle = ((left >> 32) * rightLow) + (leftLow * rightLow >> 32);
            var otherMiddle = (leftLow * (right >> 32)) + (uint)middle;
            return ((left >> 32) * (right >> 32)) + (middle >> 32) + (otherMiddle >> 32);
        }

        public static long HighProduct(long left, long right) =>
            unchecked((long)HighProduct((ulong)left, (ulong)right) - ((left >> 63) & right) - ((right >> 63) & left));
    }
}
